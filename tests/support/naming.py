"""Two lists of the same people, with and without the ways in which a naming tradition's names are written down."""

import numpy as np
import pandas as pd

from jlink.datasets import people

# Commonest first. Rival spellings stand after a slash.
TRADITIONS = {
    "spanish": (
        """
        José/Pepe María Antonio Carmen Manuel/Manolo Ana Francisco/Paco Isabel Juan Dolores/Lola
        Javier Pilar Luis Teresa Carlos Rosa Jesús/Chus Josefa/Pepa Miguel Laura Rafael Cristina
        Pedro Marta Ángel Lucía Pablo Elena Sergio Raquel
        """,
        """
        García Rodríguez González Fernández López Martínez Sánchez Pérez Gómez Martín
        Jiménez/Giménez Ruiz Hernández Díaz Moreno Muñoz Álvarez Romero Alonso Gutiérrez Navarro
        Torres Domínguez Vázquez/Vásquez Ramos Gil de_la_Cruz/Cruz Serrano Blanco Molina del_Río/Río
        Suárez Ortega Delgado Castro Ortiz Rubio Marín Sanz Núñez
        """,
    ),
    "arabic": (
        """
        Mohamed/Muhammad/محمد Ahmed/Ahmad/أحمد Fatima/Fatma/فاطمة Ali/Aly/علي Aisha/Ayesha/عائشة
        Hussein/Husayn/حسين Yusuf/Youssef/يوسف Maryam/Mariam/مريم Omar/Umar/عمر Khalid/Khaled/خالد
        Zainab/Zeinab/زينب Ibrahim/Ebrahim/إبراهيم Abdullah/Abd_Allah/عبدالله Layla/Leila/ليلى
        Mustafa/Moustapha/مصطفى Nour/Nur/نور Said/Saeed/سعيد Huda/Hoda/هدى
        Abdulrahman/Abd_al-Rahman/عبدالرحمن Salma/Selma/سلمى Tariq/Tarek/طارق Rania/Raniya/رانيا
        """,
        """
        al-Masri/El_Masry/المصري Haddad/Hadad/حداد al-Khatib/Khateeb/الخطيب Nasser/Nasir/ناصر
        Saleh/Salih/صالح al-Sayyid/Elsayed/السيد Khalil/Khaleel/خليل Mansour/Mansur/منصور
        Darwish/Darweesh/درويش al-Amin/Elamin/الأمين Qasim/Kassem/قاسم Suleiman/Sulayman/سليمان
        Jaber/Jabir/جابر Shaheen/Shahin/شاهين Awad/Awwad/عوض al-Najjar/Naggar/النجار
        Othman/Uthman/عثمان Bakr/Bakir/بكر Hamdan/Hemdan/حمدان Zayed/Zaid/زايد
        """,
    ),
    "chinese": (
        """
        Wei/伟 Fang/芳 Jing/Ching/静 Xiao/Hsiao/小 Ming/明 Hua/Wah/华 Li/丽 Jian/Chien/建 Yan/Yin/燕
        Jun/Chun/军 Hong/Hung/红 Xin/Hsin/新 Mei/May/美 Zhi/Chih/志 Yu/玉 Guo/Kuo/国 Ling/玲 Qing/Tsing/青
        Wen/Man/文 Ping/平
        """,
        """
        Wang/Wong/王 Li/Lee/李 Zhang/Cheung/张 Liu/Lau/刘 Chen/Chan/陈 Yang/Yeung/杨 Huang/Hwang/黄
        Zhao/Chiu/赵 Wu/Ng/吴 Zhou/Chow/周 Xu/Tsui/徐 Sun/Suen/孙 Ma/Mah/马 Zhu/Chu/朱 Hu/Woo/胡 Lin/Lam/林
        He/Ho/何 Gao/Ko/高 Luo/Law/罗
        """,
    ),
    "korean": (
        """
        Min/민 Ji/Jee/지 Seo/Suh/서 Hyun/Hyeon/현 Jun/Joon/준 Young/Yeong/영 Soo/Su/수 Eun/Un/은 Woo/U/우
        Jin/진 Sung/Seong/성 Hee/Hui/희 Ho/호 Yeon/Yun/연 Jae/Jai/재 Hye/Hae/혜 Dong/Tong/동 Mi/Mee/미
        """,
        """
        Kim/Gim/김 Lee/Yi/이 Park/Pak/박 Choi/Choe/최 Jung/Chung/정 Kang/Gang/강 Cho/Jo/조 Yoon/Yun/윤
        Jang/Chang/장 Lim/Im/임 Han/Hahn/한 Oh/O/오 Shin/Sin/신 Kwon/Gwon/권 Hwang/Whang/황 Ahn/An/안
        """,
    ),
    "vietnamese": (
        """
        Anh Hương Minh Lan Dũng/Dzung Hoa Tuấn Linh Hùng Thảo Nam Trang Sơn Ngọc Long Mai Hải Hạnh
        Phong Thủy Quang Yến Đức Nga Thành Hiền Khánh Phương Việt Nhung
        """,
        """
        Nguyễn Trần Lê Phạm Hoàng/Huỳnh Phan Vũ/Võ Đặng Bùi Đỗ Hồ Ngô Dương Lý Đinh Trương
        """,
    ),
    "indian": (
        """
        Lakshmi/Laxmi/लक्ष्मी Rajesh/राजेश Sunita/Suneeta/सुनीता Suresh/सुरेश Pooja/Puja/पूजा
        Sanjay/Sanjoy/संजय Deepak/Dipak/दीपक Geeta/Gita/गीता Vijay/Bijoy/विजय Anita/Anitha/अनीता
        Srinivas/Shrinivas/श्रीनिवास Preeti/Priti/प्रीति Ramesh/रमेश Kavita/Kavitha/कविता
        Sandeep/Sandip/संदीप Rekha/रेखा Ashok/Asok/अशोक Jyoti/Jyothi/ज्योति Manoj/मनोज
        Seema/Sima/सीमा
        """,
        """
        Singh/Sing/सिंह Sharma/Sarma/शर्मा Patel/पटेल Yadav/Jadav/यादव Gupta/गुप्ता
        Chaudhary/Chowdhury/चौधरी Das/Dass/दास Agarwal/Aggarwal/अग्रवाल Reddy/Reddi/रेड्डी
        Mukherjee/Mukhopadhyay/मुखर्जी Verma/Varma/वर्मा Iyer/Aiyar/अय्यर Mishra/Misra/मिश्रा
        Nair/Nayar/नायर Joshi/जोशी Banerjee/Bandyopadhyay/बनर्जी Rao/Rau/राव Pandey/Pande/पांडे
        """,
    ),
}


def lists_of(tradition, habits, rows=3_000, seed=0):
    """The two tables and the truth. The second list has the `habits`, if any; the year alone is known of a birth."""
    lists, rng = people(rows, seed=seed), np.random.default_rng(seed)
    given, family = (
        [name.replace("_", " ").split("/") for name in pool.split()] for pool in TRADITIONS[tradition]
    )
    count = lists.truth["entity"].max() + 1

    def drawn(pool):
        shares = 1 / (np.arange(len(pool)) + 3)
        return [
            [pool[at] for at in two] for two in rng.choice(len(pool), (count, 2), p=shares / shares.sum())
        ]

    names = list(zip(drawn(given), drawn(family), strict=True))
    tables = []
    for table, varied in zip(lists, (False, habits), strict=True):
        entity = table["id"].map(lists.truth.set_index("id")["entity"])
        written = [_written(tradition, *names[one], rng if varied else None) for one in entity]
        born = pd.to_datetime(table["birth_date"], errors="coerce").dt.year
        tables.append(
            table[["id", "town"]].assign(
                born=born, **dict(zip(("first_name", "surname"), zip(*written, strict=True), strict=True))
            )
        )
    return tables, lists.truth


def _written(tradition, given, family, rng):
    def happens(chance):
        return rng is not None and rng.random() < chance

    way = -1 if happens(0.2) else 1 if happens(0.35) else 0  # another script, or a rival spelling
    (first, second), (surname, other) = (
        [name[way] if way < 0 or (name[1 : way + 1] and name[way][0] < "\u0600") else name[0] for name in two]
        for two in (given, family)
    )
    if tradition == "spanish":
        first, surname = (
            first if happens(0.35) else f"{first} {second}",
            surname if happens(0.35) else f"{surname} {other}",
        )
    elif tradition in ("chinese", "korean"):
        first = (
            first + ("" if way < 0 else " " if happens(0.3) else "-" if happens(0.3) else "") + second.lower()
        )
    elif tradition == "vietnamese":
        first = first if happens(0.3) else f"{second} {first}"
    else:  # the father's name stands second, and is often dropped or cut to an initial
        first = first if happens(0.3) else f"{first} {second[0] if happens(0.2) else second}"
    return (
        (surname, first)
        if happens(0.12 if tradition in ("chinese", "korean", "vietnamese") else 0.02)
        else (first, surname)
    )

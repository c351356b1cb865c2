def found(db, query, options="user_id => 'u'", column="message"):
    return db.column(f"SELECT {column} FROM memory_search('b', %s, {options})", query)


TEXTS = [
    "I was so happy in Zürich",
    "The plant is dying",
    "Order A-1042/77 has shipped",
    "Order B-77/1042 is late",
    "To be, or not to be",
    "Die Häuser an der Straße",
    "我明天去北京大学开会",
    "北方很冷",
    "what?! :-) 🎉",
    "Мой дом",
    "Мои книги",
    "ΟΔΌΣ ＷＩＦＩ",
    "मुझे किताब पसंद है",
    "I write C++ and 100% use snake_case",
    "Vitamin C",
]


def test_whatever_people_type_finds_what_they_mean(db):
    db.append([{"role": "user", "content": text} for text in TEXTS])
    expected = {
        "HAPPINESS": [0],
        "zurich": [0],
        "Zu\u0308rich": [0],
        "died": [1, 5],
        "plants!!! & | ( \\": [1],
        "the plant": [1],
        "plan": [],
        "a-1042/77": [2, 3],
        "B-77/1042": [3, 2],
        '"has shipped" order': [2],
        "“order b” shipped": [3],
        '"shipped has"': [],
        '"shipped': [2],
        "not to be": [4],
        '"to be or not"': [4],
        "strasse": [5],
        "北京": [6],
        "北京大学": [6],
        "北京的大学在哪里": [6],
        "北": [7, 6],
        "?!": [8],
        "🎉": [8],
        "мой": [9],
        "οδος": [11],
        "wifi": [11],
        "किताब": [12],
        "कातिब": [],
        "c++": [13, 14],
        "snake_case": [13],
        "%": [13],
        ".*": [],
        '"': [],
        '""': [],
        " ": [],
        "": [],
        "x" * 2000: [],
    }
    assert {query: list(map(TEXTS.index, found(db, query))) for query in expected} == expected

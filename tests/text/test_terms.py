from ctxwatchd.text.terms import share_in, terms


def test_names_from_code_are_told_from_words():
    found = terms("The loadUser helper in auth_store.py closes #12 at localhost:5001.")

    assert [term for term, is_name in found.items() if is_name] == [
        "loaduser",
        "auth_store.py",
        "#12",
        "localhost:5001",
    ]
    assert [term for term, is_name in found.items() if not is_name] == ["helper", "closes"]


def test_endings_do_not_hide_a_match():
    assert share_in(terms("migrating databases"), terms("the database migration")) == 1


def test_text_without_spaces_is_compared_by_pairs_of_characters():
    assert share_in(terms("修改数据库"), terms("请不要修改数据库结构")) == 1
    assert share_in(terms("修改数据库"), terms("今天天气很好")) == 0

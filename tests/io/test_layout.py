"""Separators, headers, titles, comments and quotes."""

import pytest

from tne_numba.io.tables import delimited

ABC = [("a", "b", 1), ("b", "c", 2), ("c", "a", 3)]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,1\nb,c,2\nc,a,3",
        "a;b;1\r\nb;c;2\r\n;;\r\nc;a;3\r\n;;\r\n",
        "a\tb\t1\rb\tc\t2\rc\ta\t3\r",
        "  a   b\t1 \n\nb c 2\nc a 3\n",
        "\ufeffsource,target,time\na,b,1\n\ufeffsource,target,time\nb,c,2\nc,a,3\n",
        '"From","To","Time"\n"a","b","1"\n"b","c","2"\n"","",""\n"c","a","3"\n',
        "sep=;\nSender ; Receiver ; Time\na ; b ; 1\nb\xa0; c ; 2\nc ; a ; 3\n",
        "Messages,,\n,,\nwho,whom,when\na,b,1\nb,c,2\nc,a,3\n",
        "source,target,time,,,,\na,b,1,,,,\nb,c,2,,,,\nc,a,3,,,,\n",
        '# The "first" 3 of 2024\na b 1\n# more\nb c 2\nc a 3\n% end\n',
        "#time,source,target\n1,a,b\n2,b,c\n3,c,a\n",
        "# FromNodeId\tToNodeId\tTime\na\tb\t1\nb\tc\t2\nc\ta\t3\n",
        " src | dst | ts\n-----+-----+---\n a | b | 1\n b | c | 2\n c | a | 3\n(3 rows)\n",
        "```csv\nsource,target,time\na,b,1\nb,c,2\nc,a,3\n```\n",
        '"source" "target" "time"\n"1" "a" "b" 1\n"2" "b" "c" 2\n"3" "c" "a" 3\n',
        "3\na b 1\nb c 2\nc a 3\n",
        'source,target,time,body\na,b,1,"Hi,\n# one\n\n#two"\nb,c,2,\nc,a,3\n',
    ],
)
def test_one_table_in_many_dresses(read, rows, text):
    assert rows(read(text)) == ABC


def test_tabs_after_ids_that_a_space_parts(read, rows):
    text = "% sym unweighted\n1 2\t1\t100\n2 3\t1\t200\n"
    assert rows(read(text)) == [("1", "2", 100), ("2", "3", 200)]


@pytest.mark.parametrize(
    "ids", [("%", "#"), ("#a", "#b"), ("C#", "%d"), ("a;1", "b;2"), ("a b", "c d")]
)
def test_ids_may_hold_comment_marks_and_other_separators(read, rows, ids):
    text = "source,target,time\n{0},{1},1\n{1},{0},2\n".format(*ids)
    assert rows(read(text)) == sorted([(*ids, 1), (*ids[::-1], 2)])


def test_comments_among_the_rows_are_counted(read):
    assert "skipped 1 comment among the rows" in read("a,b,1\n# b,c,2\nc,a,3\n").notes


def test_hashtags_in_the_first_row_are_data(read):
    assert len(read("#a #b 1\n#b #c 2\n")) == 2


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,\nb,c,2\nc,a,3\n", "line 1: the time is missing"),
        ("a,b,NA\nb,c,2\nc,a,3\n", "line 1: the time 'NA'"),
        ("# x\n\nsource,target,time\na,b,1\n\n# y\nb,,2\n", "line 7: the target is missing"),
        ('source,target,time,x\na,b,1,"p\nq"\n,c,2,r\n', "line 4: the source is missing"),
        ("source,target,time\na,b,1\nb,c,2,5\nc,a,3\n", "line 3 has 4 cells"),
        ('source,target,time\na,b,1\n"b,c,2\nc,a,3\n', "line 3: a quote"),
        ('source,target,time\na,b,1\n"b,c,2\nc",a,3\nc,a,4\n', "line 3: an id runs over"),
        ('src\tdst\tt\tx\na\tb\t1\t"hi\nb\tc\t2\tyo"\nc\ta\t3\tok\n', "line 2: a quote takes in"),
        ("source,target,time\na,b,1\n\\N,b,2\n", "line 3: '\\\\N' stands where an id should"),
        ("".join(f"{i},{i + 1},{i}\n" for i in range(12)) + "NULL,3,12\n", "line 13: 'NULL'"),
        ("src,dst,t\n1,2,1\n1.23457E+15,2,2\n", "line 3: an id such as 1.2E+15 was rounded"),
        ("", "no events"),
    ],
)
def test_a_fault_is_refused_with_its_line(refusal, text, words):
    assert words in refusal(text)


def test_roles_in_file_order_ignore_further_cells(read, rows):
    assert rows(read("a b 1 x\nb c 2\nc a 3 y z w\n", columns="source,target,time")) == ABC


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(read, refusal, encoding):
    data = "Zoë,b,1\n".encode(encoding)
    assert "--encoding" in refusal(data)
    assert "Zoë" in read(data, encoding=encoding).nodes


def test_one_letter_in_two_unicode_forms_is_one_node(read):
    assert read("Zo\u00eb,b,1\nZoe\u0308,b,2\n").n_nodes == 2
    assert "Zoe\u0308" in read("Zoe\u0308,b,2\n").nodes


def test_a_column_written_as_floats_meets_one_of_integers(read, rows):
    assert rows(read("src,dst,t\n1,2.0,5\n2,1.0,6\n")) == [("1", "2", 5), ("2", "1", 6)]


@pytest.mark.parametrize("length", [8, 9, 40, 300])
def test_pieces_and_late_long_ids_change_nothing(read, rows, monkeypatch, length):
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 10)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 400)
    expected = [(f"{i % 7}", f"0{i % 5}", 2**60 + i) for i in range(300)]
    expected += [("x" * (length - 1) + end, "0", 2**60) for end in "ab"]
    assert rows(read("".join("{},{},{}\n".format(*row) for row in expected))) == sorted(expected)


def test_a_long_row_is_found_in_any_piece(refusal, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD_CHARACTERS", 10)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 400)
    for place in (149, 150, 151):
        lines = [f"a,b,{i}" + ",7,8,9" * (i == place) for i in range(200)]
        assert f"line {place + 1} has 6 cells" in refusal("\n".join(lines))

import csv
import gzip
import io
import random

import pytest

from bnfarm.errors import InputError, TooLargeError
from bnfarm.formats.tables import cells, delimited

ROWS = [["Town", "Dose", "Weight", "Note"]] + [
    [
        ("Köln", "Oslo", "St. Ives, UK")[n % 3],
        ("0.5", "1.25")[n % 2],
        f"{50 + n * 1.37:.2f}" if n % 9 else "",
        ("ok", 'said "no"', "a;b", "NA")[n % 4],
    ]
    for n in range(40)
]


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def with_commas(rows):
    return [[a, b.replace(".", ","), c.replace(".", ","), d] for a, b, c, d in rows]


CLEAN = saved()
INDEXED = [[n - 1 if n else "", *row] for n, row in enumerate(ROWS)]
RESAVED = {
    "semicolons": saved(delimiter=";"),
    "decimal commas": saved(with_commas(ROWS), delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "separator line": "sep=;\n" + saved(delimiter=";"),
    "byte order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "invisible padding": CLEAN.replace("Oslo", "Oslo\u200b", 1).replace("Dose", "\u200eDose\xa0"),
    "invisible inside": CLEAN.replace("Oslo", "Os\xadlo", 1).replace("St. ", "St.\xa0", 1),
    "colour codes": CLEAN.replace("Oslo", "\x1b[1;32mOslo\x1b[0m", 1),
    "a number respelt": CLEAN.replace(",0.5,", ",0.50,", 1),
    "windows lines": saved(lineterminator="\r\n"),
    "old mac lines": saved(lineterminator="\r"),
    "no last line end": CLEAN.rstrip("\n"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "padded": saved([[f" {cell} " for cell in row] for row in ROWS]),
    "blank rows": "\n" + saved([*ROWS[:5], [], [" "], [""] * 4, [""] * 2, *ROWS[5:], []]),
    "title": "Trial 7\n\n" + CLEAN,
    "padded title": saved([["Trial 7", "", "", ""], ["Saved:", "May", "", ""], *ROWS]),
    "pandas index": saved(INDEXED),
    "pandas index saved twice": saved(INDEXED).replace(",Town", "Unnamed: 0,Town"),
    "R write.table": saved([ROWS[0], *INDEXED[1:]], delimiter=" ", quoting=csv.QUOTE_ALL),
    "empty last column": saved([[*row, ""] for row in ROWS]),
    "separator after each case": saved([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "separator after the header": saved([[*ROWS[0], ""], *ROWS[1:]]),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "gzip": gzip.compress(CLEAN.encode()),
}


def test_the_clean_file(read):
    data = read(CLEAN)
    assert data.counts("Town") == {"Köln": 14, "Oslo": 13, "St. Ives, UK": 13}
    assert data.counts("Dose") == {"0.5": 20, "1.25": 20}
    assert data.counts("Note") == {"a;b": 10, "ok": 10, 'said "no"': 10}
    assert sorted(data.counts("Weight").values()) == [8, 9, 9, 9]
    assert not read.warnings


@pytest.mark.parametrize("name", RESAVED)
def test_a_resaved_file_gives_the_clean_result(read, content, name):
    assert content(read(RESAVED[name])) == content(read(CLEAN))


def test_rows_in_many_blocks_are_read_as_those_in_one(read, content, monkeypatch):
    whole = read(CLEAN)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES_PER_COLUMN", 1)
    monkeypatch.setattr(delimited, "_BYTES_FOR_THREADS", 1)
    monkeypatch.setattr(cells, "_RUN", 7)
    assert content(read(RESAVED["blank rows"] + "\n" * 300)) == content(whole)


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16-le", 2)])
def test_another_encoding_is_asked_for_and_then_read(read, content, encoding, line):
    with pytest.raises(InputError, match=rf"cases.csv:{line}: .*--encoding"):
        read(CLEAN.encode(encoding))
    assert content(read(CLEAN.encode(encoding), encoding=encoding)) == content(read(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no cases"),
        ("A,B\n", "no cases"),
        ("A,B\n\n,\n", "no cases"),
        ("A,B\nx,y\n\nx\nx,y\n", ":4: this row has 1 cell, but the header has 2"),
        ('A,B\n"x\ny",y\nx,y,z\nx,y\n', ":4: this row has 3 cells"),
        ("A,B\nx,y,z\nu,v,w\n", ":2: this row has 3 cells"),
        ("Title\nA,B,A\nx,y,z\n", ":2: two columns are named 'A'"),
        ("A,B\nx,y\n\n,\nA,B\nx,z\n", ":5: this row repeats the header"),
        ('A,B\nx,y\nx,"y\nx,z\nx,y\n', ":3: a quote in this row is not closed"),
        ('A,B\nx,y\nx,"y\n', ":3: a quote in this row is not closed"),
        ('A,B\nx,"y\nx,"z"\nx,y\n', ":2: a quote in this row is not closed"),
        (CLEAN + "Total,,3012,\n", ":42: the last row, 'Total'"),
        (CLEAN + "Source: the trial,,,\n", ":42: the last row"),
        (saved([ROWS[0], ["name", "mg", "kg", "text"], *ROWS[1:]]), ":2: .*second header"),
        (saved(ROWS[2:]), "--header 0"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_header_can_be_placed_or_denied(read):
    assert read("x,x\ny,x\n", header=0).counts("V1") == {"x": 1, "y": 1}
    assert read("Trial,7\nA,B\nx,y\n", header=2).names == ("A", "B")
    assert read("A,B\nA,B\nB,A\n", header=1).rows == 2


def test_a_space_may_follow_the_separator(read):
    data = read('"A", "B"\n"x", "y"\n')
    assert (data.names, data.labels) == (("A", "B"), (("x",), ("y",)))


def test_a_quote_inside_a_bare_cell_is_text(read):
    assert read('Size,B\n5" disk,y\nbig,"a\nb"\n').labels == (('5" disk', "big"), ("a\nb", "y"))


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(cells, "MAX_CELLS", 100)
    with pytest.raises(TooLargeError, match="limit of 100 cells"):
        read(CLEAN)


def test_a_damaged_file_gives_a_table_or_a_clear_error(read):
    rng = random.Random(0)
    sources = [text if isinstance(text, bytes) else text.encode() for text in RESAVED.values()]
    pieces = [*(bytes([b]) for b in b",;\t\"\n\r .-e9\0\xff'"), b"", b"1e999", b"\xc2\xa0", b"NA"]
    refused = 0
    for _ in range(400):
        text = bytearray(rng.choice(sources)[: rng.choice([15, 60, 10_000, 10_000])])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text) + 1)
            text[at : at + rng.choice([0, 1, 1, 12])] = rng.choice(pieces)
        try:
            assert read(bytes(text)).rows <= len(ROWS) + 4
        except InputError as error:
            assert error.path.endswith("cases.csv")
            refused += 1
    assert 0 < refused < 400


def test_one_column_is_not_split_at_its_spaces_or_decimal_commas(read):
    assert read("Answer\nvery good\nnot bad\nfair\n").labels == (("fair", "not bad", "very good"),)
    assert read("Dose\n1,5\n2,5\n3\n").labels == (("1.5", "2.5", "3"),)
    assert read("Trial\nA,B\n1,5\n2,5\n").names == ("A", "B")


def test_measurements_are_not_taken_for_a_header(read):
    rows = "".join(f"{n / 7:.3f},{n * 9},{'ab'[n % 2]}\n" for n in range(1, 30))
    with pytest.raises(InputError, match="first row looks like a case"):
        read(rows)
    assert read("1.1,1.2\nyes,no\nno,yes\n").names == ("1.1", "1.2")


@pytest.mark.parametrize("separator", " ,\t")
def test_one_column_from_r_loses_its_row_numbers(read, content, separator):
    text = '"x"\n"1" "a"\n"2" "b"\n"3" "a"\n'.replace(" ", separator)
    assert content(read(text)) == (("x",), (("a", "b"),), [[0, 1, 0]])
    assert "it is an index" in read.warnings


def test_phrases_that_count_up_stay_one_column(read):
    assert read("x\n1 star\n2 stars\n3 stars\n").states("x") == ["1 star", "2 stars", "3 stars"]

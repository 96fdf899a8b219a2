"""The Jelinski-Moranda fit, on lists as people save them."""

import itertools

import numpy
import pytest
from scipy.optimize import minimize_scalar

NTDS = [9, 12, 11, 4, 7, 2, 5, 8, 5, 7, 1, 6, 1, 9, 4, 1, 3, 3, 6, 1, 11, 33, 7, 91, 2, 1]


def each(form, start=""):
    return start + "".join(form.format(time, number=number, date=f"2024-01-{number:02}")
                           for number, time in enumerate(NTDS, 1))


def fit(farm, text, *words):
    (farm.folder / "times").write_bytes(text.encode())
    return farm.one("growth", "times", *words)


@pytest.mark.parametrize("text", [
    each("{}\n"), each("{} "), each("{}, "), each("{};"), each("{}\t"), each("{}\r"),
    each("{}\r\n\r\n", "\ufeff"), each("{}\n", "NTDS, 26 failures in 1972\n\ndays\n"),
    each("{} # noted\n", "# days\n"), each("{number},{}\n"), each("{number} {}\n", "no days\n"),
    each('"{number}";"{},0"\r\n;\r\n', "Failure log;\r\nFailure;Days\r\n"),
    each("{date},{},1\n", "Date,TBF,Severity\n"), each("{date}\t{}\n"), each('"{},0"\n'),
    each("#{number},{}\n"), each("{number},{}\n", "Interval,Hours\n") + "Total,250\n",
    each("{},\n", "days,\n"), each("{}\n", "time between failures\n"),
], ids=itertools.count())
def test_the_ntds_data_give_their_fit(farm, text):
    result = fit(farm, text)
    assert (result["failures"], round(result["faults"], 3), round(result["phi"], 6)) == (
        26, 31.216, 0.006849)
    assert result["faults_left"] == pytest.approx(result["faults"] - 26)
    assert result["next_time"] == pytest.approx(1 / (result["phi"] * result["faults_left"]))


def test_a_column_and_running_totals_can_be_chosen(farm):
    text = "load,total\n" + "".join(f"0.5,{total}\n" for total in itertools.accumulate(NTDS))
    assert round(fit(farm, text, "--column", "Total", "--cumulative")["faults"], 3) == 31.216


@pytest.mark.parametrize("text, words", [
    ("9 12 11 4\n1 6 1 9\n11 33\n", "choose one with --column"),
    ("9,5\n3\n12,25\n", "times:1: this comma may be a decimal one"),
    ("a,b\n3,4\n5,9\n", "choose one with --column"), ("3\n-4\n", "times:2: '-4' is no time"),
    ("3\nnan\n4\n", "times:2: 'nan'"), ("12h\n3\n4\n", "times:1: '12h'"), ("", "has no times"),
    ("no,t\n1,n/a\n2,4\n3,9\n", "times:2: '1,n/a' is no time"),
    ("3\n4\nsoon\n", "times:3: 'soon'"), ("Cumulative hours\n3\n7\n", "give --cumulative"),
    ('300\n"1,200"\n', "times:2: this comma may be"), ("1;3,5\n2;1.200\n", "times:2: this point"),
    ("hours\n300\n1 200\n", "times:3: this row has another"), ("300 h\n4\n5\n", "times:1: '300 h'"),
    ("no;t\n1;3\n2;4\n;7\n", "if it is a total"), ("no;t\n2;4\n1;3\n", "newest failure"),
    ("severity,time\n3,5:00\n1,7:30\n", "choose one with --column"),
])
def test_a_doubtful_list_is_refused_with_the_cause(farm, text, words):
    farm.write("times", text)
    assert words in farm.refusal("growth", "times")


@pytest.mark.parametrize("text", ["9 7 5 3 1", "0.1 " * 30, "5", "0 0 0"])
def test_no_growth_gives_no_number(farm, text):
    assert fit(farm, text)["faults"] is None
    assert "NO GROWTH" in farm("growth", "times").stdout


def test_a_constant_rate_is_seldom_called_growth(farm):
    lists = numpy.random.default_rng(5).exponential(40, (100, 25))
    # 12 of 100 would come once in 250 times at the test's level of 5%.
    assert sum(fit(farm, "\n".join(map(str, times)))["growth"] for times in lists) < 12


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_maximises_the_likelihood(farm, seed):
    found = numpy.arange(30)
    times = numpy.random.default_rng(seed).exponential(100 / (31 - found))

    def unlikelihood(faults):
        return 30 * numpy.log(((faults - found) * times).sum()) - numpy.log(faults - found).sum()

    best = minimize_scalar(unlikelihood, bounds=(29.001, 1000), method="bounded").x
    assert fit(farm, "\n".join(map(str, times)))["faults"] == pytest.approx(best, rel=1e-4)

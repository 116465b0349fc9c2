"""Files and sheets get their roles by what they hold, whatever their order and their size."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest

import lvqkit
from lvqkit.tables.contents import assay_names


def parts(seed, n_serum=6):
    """A sample sheet, a table of serum and a matrix of genes, each with its samples in another order."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(30, 60))
    names = [f"P{i:02}" for i in range(n)]
    y = np.arange(n) % 2
    sheet = pd.DataFrame({"sample": names, "group": np.array(["control", "case"])[y], "age": rng.integers(30, 80, n)})
    sheet["note"] = [f"seen by the team on visit {i} " * 9 for i in range(n)]
    serum = pd.DataFrame(rng.normal(size=(n, n_serum)).round(3) + y[:, None], names).add_prefix("s")
    genes = pd.DataFrame(rng.normal(size=(int(rng.integers(15, 90)), n)).round(3), columns=rng.permutation(names))
    genes = genes.rename(index="g{}".format).rename_axis("gene").reset_index()
    return {"zheet": sheet, "serum": serum.rename_axis("sample").reset_index()[::-1], "genes": genes}


def workbook(tables, path="book.xlsx"):
    with pd.ExcelWriter(path) as book:
        for name, table in tables.items():
            table.to_excel(book, sheet_name=name, index=False)
    return path


def plan_of(command, *arguments):
    done = command("inspect", *arguments, "--target=group", "--json")
    assert done.code == 0, done.err
    facts = json.loads(done.out)
    facts["shares"] = np.round(facts["look"]["component_shares"], 9).tolist()
    return {key: facts[key] for key in ("plan", "roles", "classes", "n_samples", "n_features", "questions", "shares")}


@pytest.mark.parametrize("names", [("zheet", "genes"), ("zheet", "serum"), ("zheet", "serum", "genes")], ids="+".join)
@pytest.mark.parametrize("seed", range(2))
def test_every_order_of_files_or_of_sheets_gives_the_same_plan(command, names, seed):
    tables = parts(seed, n_serum=2 + 9 * seed)
    for name in names:
        tables[name].to_csv(f"{name}.csv", index=False)
    if len(names) == 2:
        expected = plan_of(command, f"{names[1]}.csv", "--samples=zheet.csv")
    else:
        expected = plan_of(command, "zheet.csv", "--assay=serum=serum.csv", "--assay=genes=genes.csv")
    assert expected["n_samples"] == len(tables["zheet"])
    for order in itertools.permutations(names):
        assert plan_of(command, *(f"{name}.csv" for name in order)) == expected
        assert plan_of(command, workbook({name: tables[name] for name in order})) == expected


def test_a_model_of_a_workbook_reads_the_next_workbook(command):
    assert command("train", workbook(parts(0)), "--target=group", "--out=out", "--jobs=1").code == 0
    cohort = parts(0)
    cohort["zheet"] = cohort["zheet"].drop(columns="group")
    assert len(lvqkit.predict("out", workbook(cohort, "new.xlsx"))["prediction"].drop_nulls()) == len(cohort["zheet"])


def test_a_sheet_that_is_a_whole_study_is_read_alone_and_two_versions_are_a_question(command):
    tables = parts(0)
    whole = tables["zheet"].merge(tables["serum"])
    assert plan_of(command, workbook({"study": whole, "more": tables["serum"].iloc[:, :4]}))["n_features"] == 7
    versions = workbook({"zheet": tables["zheet"], "raw": tables["serum"], "scaled": tables["serum"]})
    assert "Which sheet" in plan_of(command, versions)["questions"][0]
    assert plan_of(command, versions, "--sheet=raw")["questions"] == []


def test_measurements_in_a_sample_sheet_are_not_left_out_unasked(command):
    tables = parts(0)
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    swapped = ("zheet.csv", "--samples=serum.csv")
    assert "6 measurements would be left out" in plan_of(command, *swapped)["questions"][0]
    assert plan_of(command, *swapped, "--keep=s0")["questions"] == []
    assert plan_of(command, "serum.csv", "--samples=zheet.csv")["questions"] == []
    command("inspect", *swapped, "--target=group", "--out=plan")
    assert "would be left out" in command("select", "--plan=plan").err


def test_a_data_frame_of_measurements_is_asked_about_too_and_an_outcome_is_none_of_them():
    tables = parts(0)
    with pytest.warns(UserWarning, match="6 measurements would be left out"):
        lvqkit.read_table(tables["zheet"], samples=tables["serum"], target="group")
    amounts = tables["serum"][["sample", "s0", "s1"]]
    assert not lvqkit.read_table(tables["genes"], samples=amounts, target="s0").questions


def test_the_encoding_reaches_the_look_at_each_file(command):
    tables = parts(0)
    tables["serum"].to_csv("serum.csv", index=False)
    tables["zheet"].replace({"case": "症例", "control": "対照"}).to_csv("zheet.csv", index=False, encoding="cp932")
    for files in (("serum.csv", "--samples=zheet.csv"), ("zheet.csv", "serum.csv")):
        assert set(plan_of(command, *files, "--encoding=cp932")["classes"]) == {"症例", "対照"}


def test_assays_get_names_that_tell_them_apart():
    assert assay_names(["a.cytof.csv", "a.proteins.csv", "genes.tsv.gz"]) == ["cytof", "proteins", "genes"]
    assert len(set(assay_names(["x.csv", "x.csv", "clinical.csv"])) - {"clinical"}) == 3

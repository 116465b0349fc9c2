"""Each hazard, in each role that its check declares, on each road by which a column can come."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lvqkit._base.notes import Note
from lvqkit.api import Caller, Command, run_inspection
from lvqkit.api.planning import planning
from lvqkit.tables.checks import gate
from lvqkit.tables.checks.base import Role
from lvqkit.tables.new_rows import read_new_rows
from lvqkit.tables.options import TableOptions
from lvqkit.tables.schema import Schema
from support import framed

N = 120
ROW = np.arange(N)
ILL = ROW // 3 % 2 == 1
RNG = np.random.default_rng(0)
MARKERS = framed(RNG.normal(10, 1, (N, 12)).round(3))
AMOUNT = RNG.normal(50, 8, N).round(1)
AT_SITE_B = ILL ^ (ROW % 10 == 0)
TIMES = np.where(ILL, RNG.exponential(12, N).clip(0.1, 55), RNG.uniform(10, 60, N)).round(1)


@dataclass
class Hazard:
    name: str = "probe"
    cells: object = field(default_factory=lambda: AMOUNT)
    labels: object = field(default_factory=lambda: np.where(ILL, "died", "alive"))
    markers: pd.DataFrame = field(default_factory=lambda: MARKERS)


def sets_of_three():
    return Hazard("set", RNG.permutation(N // 3).repeat(3) + 1, np.where(ROW % 3 == 0, "died", "alive"))


def moved_by_site():
    markers = MARKERS + 3 * np.outer(AT_SITE_B, np.arange(12) < 3)
    return Hazard("origin", np.where(AT_SITE_B, "north", "south"), markers=markers)


HAZARDS = {
    "labels_of_no_class": Hazard(labels=np.where(ROW % 12 == 0, "QC", np.where(ILL, "died", "alive"))),
    "many_classes": Hazard(labels=20 + ROW % 40),
    "missing_codes": Hazard("age", np.where(ROW % 15 == 0, 999, AMOUNT)),
    "repeated_names": Hazard("tube", [f"P{row // 3:02}_rep{row % 3}" for row in ROW]),
    "matched_sets": sets_of_three(),
    "near_copies": Hazard(markers=MARKERS.iloc[ROW // 3 * 3].reset_index(drop=True) + RNG.normal(0, 0.05, (N, 12))),
    "follow_up_times": Hazard("time", TIMES),
    "places_as_features": Hazard("source_hospital", 1 + AT_SITE_B),
    "gaps_that_tell": Hazard("crp", np.where(~ILL & (ROW % 5 > 0), np.nan, AMOUNT)),
    "leaks": Hazard("copy", 1 * ILL),
    "records_of_one_class": Hazard("stage", np.where(ILL & (ROW % 7 > 0), 1 + ROW % 4, 0)),
    "confounders": moved_by_site(),
    "missing_cells": Hazard("crp", np.where(ROW % 9 == 0, np.nan, AMOUNT)),
    "lone_values": Hazard("sodium", np.where(ROW == 7, 4.5, AMOUNT / 4 + 128)),
    "odd_values": Hazard("zeros", 0.0 * ROW),
}
OF_A_COHORT = (Role.TARGET, Role.QUANTITY, Role.CONDITION, Role.SUBGROUP, Role.IDENTIFIER, Role.INPUT, Role.SPARE)
OF_A_STUDY = tuple(role for role in Role if role not in (Role.INPUT, Role.SPARE))
ROADS = {
    "table": OF_A_STUDY,
    "plan": OF_A_STUDY,
    # What a sheet adds to the features is clinical, and only an instrument's own export has bookkeeping.
    "sheet": tuple(role for role in OF_A_STUDY if role not in (Role.FEATURE, Role.BOOKKEEPING)),
    "assay": tuple(role for role in OF_A_STUDY if role is not Role.BOOKKEEPING),
    "cohort": OF_A_COHORT,
}
CASES = [
    pytest.param(check, role, road, id=f"{check.find.__name__}-{role.name.lower()}-{road}")
    for check in gate.CHECKS
    for role in check.roles
    for road, roles in ROADS.items()
    if role in roles
]


def in_role(hazard, role):
    """The hazard under a name, and with cells, that a column of this role can have."""
    is_text = isinstance(hazard.cells[0], str)
    if role is Role.IDENTIFIER and hazard.name == "origin":
        return replace(hazard, name="batch_id")
    if role is Role.IDENTIFIER and not is_text:
        return replace(hazard, name=f"{hazard.name}_id", cells=[f"K{cell}" for cell in hazard.cells])
    if role is Role.BOOKKEEPING:
        return replace(hazard, name=f"diagnostics_{hazard.name}")
    if role is Role.SPARE and hazard.name == "origin":
        return replace(hazard, name="site")
    return hazard


def options_for(role, name):
    return {
        Role.QUANTITY: {"time": name},
        Role.CLINICAL: {"clinical": name},
        Role.COVARIATE: {"adjust": name},
        Role.DIVISOR: {"divide_by": name},
        Role.CONDITION: {"where": f"{name}>=45", "drop": name},
        Role.SUBGROUP: {"subgroup": f"{name}>=50", "drop": name},
        Role.UNUSED: {"drop": name},
    }.get(role, {})


def of_a_study(hazard, role, road):
    names = pd.DataFrame({"sample": [f"x{7919 * row % 1000:03}" for row in ROW]})
    own = pd.DataFrame({hazard.name: hazard.cells})
    sheet = names.assign(label=hazard.labels)
    is_measured = road == "assay" and own.dtypes.iloc[0].kind in "if"
    options = {"target": "label", **options_for(role, f"a:{hazard.name}" if is_measured else hazard.name)}
    if role is Role.BOOKKEEPING:
        own["diagnostics_Versions_PyRadiomics"] = "v3"
        hazard = replace(hazard, markers=hazard.markers.add_prefix("original_firstorder_"))
    if road == "sheet":
        names.join(hazard.markers).to_csv("table.csv", index=False)
        sheet.join(own).to_csv("sheet.csv", index=False)
        options["samples"] = Path("sheet.csv")
    elif road == "assay":
        sheet.to_csv("table.csv", index=False)
        names.join([hazard.markers, own]).to_csv("a.csv", index=False)
        options["assay"] = "a=a.csv"
    else:
        sheet.join([hazard.markers, own]).to_csv("table.csv", index=False)
    given, plan = {"data": Path("table.csv"), **options}, None
    if road == "plan":
        run_inspection(given, None, Path("look"), Caller(Command()))
        given, plan = {}, Path("look")
    with planning(given, plan, None, [], Caller(Command())) as planned:
        return [*planned.resolved.questions, *planned.resolved.table.messages]


def of_a_cohort(hazard, role):
    trained = MARKERS.assign(**{hazard.name: AMOUNT}) if role is Role.INPUT else MARKERS
    schema = replace(Schema.of_numbers(list(trained), trained.to_numpy()), target="label")
    rows = hazard.markers.assign(**{hazard.name: hazard.cells}, label=hazard.labels)
    given = {option: value for option, value in options_for(role, hazard.name).items() if option != "drop"}
    options = TableOptions(**given)
    return read_new_rows(rows, schema, options, cohort=options).messages


@pytest.mark.parametrize(("check", "role", "road"), CASES)
def test_a_hazard_is_found_on_every_road(check, role, road, monkeypatch):
    """A check without a hazard above is tried with a probe, which must reach it, and whose finding must be told."""
    hazard = in_role(HAZARDS.get(check.find.__name__, Hazard()), role)
    findings = []

    def watched(columns, samples):
        own = [column for column in columns if column.role is role or isinstance(hazard.cells[0], str)]
        if check.find.__name__ in HAZARDS:
            found = list(check.find(own, samples)) if own else []
        else:
            found = [Note("probe", "Seen.") for column in own if column.title in (hazard.name, "label")]
        findings.extend(found)
        return found

    monkeypatch.setattr(gate, "CHECKS", (replace(check, find=watched),))
    messages = of_a_cohort(hazard, role) if road == "cohort" else of_a_study(hazard, role, road)
    assert findings and findings[-1].code in [message.code for message in messages]


@pytest.mark.parametrize("road", ROADS)
def test_without_a_hazard_nothing_is_asked_or_doubted(road):
    messages = of_a_cohort(Hazard(), Role.SPARE) if road == "cohort" else of_a_study(Hazard(), Role.CLINICAL, road)
    assert not [message for message in messages if message.is_question or message.is_warning]


def test_a_new_check_needs_no_hazard_of_its_own(monkeypatch):
    def brand_new(columns, samples):
        return []

    for role in Role:
        for road in (road for road, roles in ROADS.items() if role in roles and road != "plan"):
            test_a_hazard_is_found_on_every_road(gate.Check(brand_new, (role,)), role, road, monkeypatch)

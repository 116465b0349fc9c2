"""One small study, as each instrument or registry would export it. Its bookkeeping follows the class."""

from dataclasses import dataclass, field

import numpy as np

N, NAMES = 40, ["Ala", "Gly", "Ser", "Val", "Leu", "Ile", "Pro", "Tyr"]
SAMPLES, LABELS = [f"S{i + 1:02}" for i in range(N)], ["control"] * (N // 2) + ["case"] * (N // 2)
ILL = np.arange(N) >= N // 2
VALUES = np.exp(3 + 0.3 * np.random.default_rng(3).normal(size=(N, 8)) + np.outer(ILL, [0.8, -0.8, *[0] * 6])).round(3)
ROWS, COLUMNS = VALUES.tolist(), VALUES.T.tolist()
DRIFT = (1 + ILL + np.random.default_rng(1).random(N) / 2).round(3).tolist()
SHEET = [["sample", "group"], *zip(SAMPLES, LABELS, strict=True)]


@dataclass
class Twin:
    rows: list
    target: str
    bookkeeping: str
    features: list = field(default_factory=lambda: NAMES)
    has_sheet: bool = False


def pyradiomics():
    features = [f"original_glcm_{name}" for name in NAMES]
    own = ["diagnostics_Versions_Numpy", "diagnostics_Image-original_Minimum", "diagnostics_Mask-original_VoxelNum"]
    rows = ([SAMPLES[i], LABELS[i], "2.1.0", -1024 - 2000 * ILL[i], 900 + 37 * i % 101, *ROWS[i]] for i in range(N))
    return Twin([["ID", "group", *own, *features], *rows], "group", own[1], features)


def redcap():
    header = ["record_id", "redcap_event_name", "redcap_repeat_instance", "group", *NAMES, "labs_complete"]
    first = [[i + 1, "baseline_arm_1", "", LABELS[i], *ROWS[i], 2 * ILL[i]] for i in range(N)]
    later = [[i + 1, "month_6_arm_1", 1, "", *(VALUES[i] * 1.1).round(3), 1] for i in range(0, N, 2)]
    return Twin([header, *sorted(first + later, key=lambda row: row[0])], "group", "labs_complete")


def nanostring():
    probes = [
        ["Positive", "POS_A(128)", "ERCC_00117.1", *DRIFT],
        ["Negative", "NEG_A(0)", "ERCC_00096.1", *COLUMNS[3][::-1]],
    ]
    genes = ([("Endogenous", "Housekeeping")[i == 7], NAMES[i], f"NM_{i}.1", *COLUMNS[i]] for i in range(8))
    return Twin([["Code.Class", "Name", "Accession", *SAMPLES], *probes, *genes], "group", "POS_A(128)", has_sheet=True)


def biocrates(rows=ROWS):
    def paired(values, status):
        return [cell for value in values for cell in (value, status)]

    about = ["Plate Bar Code", "Sample Type", "Sample Identification", "group", "Well Position", "Measurement Time"]
    header = [*about, *(name + end for name in NAMES for end in ("", " Status"))]
    limits = [[*[""] * 5, label, *paired([cell] * 8, "")] for label, cell in [("Class", "acids"), ("LOD (calc.)", 0.5)]]
    samples = [
        [1017, "Sample", SAMPLES[i], LABELS[i], i + 13, "2020.01.17", *paired(rows[i], "Valid")] for i in range(N)
    ]
    control = [1017, "QC Level 2", "QC2", "", 2, "2020.01.17", *paired(ROWS[0][::-1], "Valid")]
    return Twin([["#MetIDQ Version: 7.13"], header, *limits, control, *samples], "group", "Well Position")


def msdial():
    about = {
        "Class": ["Blank", *LABELS, "NA", "NA"],
        "File type": ["Blank", *["Sample"] * N, "NA", "NA"],
        "Injection order": [*range(1, N + 2), "NA", "NA"],
        "Batch ID": [*[1] * (N + 1), "Average", "Stdev"],
    }
    header = ["Alignment ID", "Average Mz", "Metabolite name", "S/N average", "MS/MS spectrum", "blank", *SAMPLES]
    peaks = ([i, 90.05 + i, NAMES[i], 41.5 + i, "44.05:120 72.1:33", 0.1, *COLUMNS[i], 20.5, 3.5] for i in range(8))
    rows = [*([*[""] * 4, label, *cells] for label, cells in about.items()), [*header, "case", "case"], *peaks]
    return Twin(rows, "Class", "Injection order", [str(i) for i in range(8)])


def metabolon():
    about = {"SAMPLE NAME": SAMPLES, "PAIR": [i % 20 for i in range(N)], "VOLUME EXTRACTED": DRIFT}
    header = ["PATHWAY SORTORDER", "BIOCHEMICAL", "MASS", "Group   HMDB", *LABELS]
    chemicals = ([i + 1, NAMES[i], 90.05 + i, f"HMDB0{i}", *COLUMNS[i]] for i in range(8))
    return Twin(
        [*(["", "", "", label, *cells] for label, cells in about.items()), header, *chemicals],
        "Group",
        "VOLUME EXTRACTED",
    )


def adat():
    own = ["PlateId", "SampleId", "SampleType", "HybControlNormScale", "Sex", "group"]
    about = {"SeqId": [f"1000{i}-28" for i in range(9)], "Target": [*NAMES, "HCE1"]}
    about["Type"] = [*["Protein"] * 8, "Hybridization Control Elution"]
    top = [["!Checksum", "ab12"], ["^HEADER"], ["!Version", "1.2"], ["^COL_DATA"], ["!Name", *about], ["^ROW_DATA"]]
    top += [["!Name", *own], ["^TABLE_BEGIN"], *([*[""] * 6, label, *cells] for label, cells in about.items()), own]
    rows = (["P1", SAMPLES[i], "Sample", DRIFT[i], "FM"[i % 2], LABELS[i], "", *ROWS[i], DRIFT[i]] for i in range(N))
    return Twin([*top, ["P1", "B1", "Buffer", 1, "", "", "", *[0.5] * 9], *rows], "group", "HybControlNormScale")


def mwtab():
    factors = [f"group:{label} | site:{'AB'[i % 2]}" for i, label in enumerate(LABELS)]
    top = [["#METABOLOMICS WORKBENCH STUDY_ID:ST000000"], ["VERSION   ", 1], ["#PROJECT"]]
    top += [["PR:PROJECT_SUMMARY   ", "Plasma of cases, controls; and more, as described."]] * 160
    top += [["SUBJECT_SAMPLE_FACTORS  ", "-", *pair] for pair in zip(SAMPLES, factors, strict=True)]
    data = [["Samples", *SAMPLES], ["Factors", *factors], *([NAMES[i], *COLUMNS[i]] for i in range(8))]
    end = [["METABOLITES_START"], ["metabolite_name", "mz"], *([name, 90.5] for name in NAMES), ["METABOLITES_END"]]
    return Twin([*top, ["MS_METABOLITE_DATA_START"], *data, ["MS_METABOLITE_DATA_END"], *end, ["#END"]], "group", "")


def spectronaut():
    rows = ([LABELS[i], SAMPLES[i], NAMES[j], ROWS[i][j]] for i in range(N) for j in range(8))
    return [["R.Condition", "R.FileName", "PG.ProteinAccessions", "PG.Quantity"], *rows]


def metabolon_workbook():
    def data(factor):
        return [["PARENT_SAMPLE_NAME", *range(35, 43)], *([SAMPLES[i], *(VALUES[i] * factor)] for i in range(N))]

    samples = ([SAMPLES[i], 1 + ILL[i], 1 + i % 3, LABELS[i]] for i in reversed(range(N)))
    return {
        "Data Key & Explanation": [["This workbook has the tables below."], ["Peak Area Data", "Raw areas"]],
        "Chemical Annotation": [
            ["CHEM_ID", "CHEMICAL_NAME", "MASS"],
            *([35 + i, NAMES[i], 90.5] for i in reversed(range(8))),
        ],
        "Sample Meta Data": [["PARENT_SAMPLE_NAME", "BOX_NUMBER", "RUN_DAY", "group"], *samples],
        "Peak Area Data": data(1),
        "Batch-norm Data": data(0.25),
    }


TWINS = [pyradiomics, redcap, nanostring, biocrates, msdial, metabolon, adat, mwtab]

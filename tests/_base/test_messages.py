"""A message is data, which each front end words in its own way."""

import pickle
from pathlib import Path

import pytest

from lvqkit import InputError
from lvqkit._base.notes import Guess, Note, Option, Question, sample_names
from lvqkit._base.wording import PYTHON, Wording
from lvqkit.app.drafts import IN_A_FORM
from lvqkit.cli.flags import as_flag

FLAGS = Wording(as_flag)


@pytest.mark.parametrize(
    ("template", "python", "flag"),
    [
        ("{@min_class_size}", "min_class_size", "--min-class-size"),
        ("{@header=0}", "header=0", "--header 0"),
        ("{@panel=auto}", "panel='auto'", "--panel auto"),
        ("{@balance=False}", "balance=False", "--no-balance"),
        ("{@missing=code}", "missing=-999", "--missing=-999"),
        ("{@drop=name} {name}", "drop='{@keep}' {@keep}", "--drop '{@keep}' {@keep}"),
        ("{@groups}", "groups='my id'", "--groups 'my id'"),
    ],
)
def test_an_option_is_worded_for_its_reader_also_after_a_trip_to_a_worker(template, python, flag):
    note = Note("some", "Pass", template, columns=["a"], answers=[Option("groups", "my id")], code=-999, name="{@keep}")
    (back,) = pickle.loads(pickle.dumps(InputError(note))).messages
    assert back == note and (PYTHON.sentence(back), FLAGS.sentence(back)) == (f"Pass {python}", f"Pass {flag}")


def test_each_front_end_has_its_verb_and_its_name_for_a_file():
    question = Question(
        "some", "Is {path} it?", "{Pass} {@drop}.", answers=[Option("drop", "x")], path=Path("a", "b.csv")
    )
    assert FLAGS.sentence(question) == f"Is {Path('a', 'b.csv')} it? Pass --drop 'x'."
    assert IN_A_FORM.sentence(question) == "Is b.csv it? Choose “Leave out: x”."


def test_a_page_that_is_passed_on_counts_the_samples_that_a_terminal_names():
    note = Note("some", "Left out {names}.", names=sample_names(["Okafor", "Lindqvist"]))
    assert FLAGS.sentence(note) == "Left out 'Okafor', 'Lindqvist'."
    assert FLAGS.public.sentence(note) == "Left out 2 samples."


def test_a_guess_names_what_overrules_it_and_its_cause_does_not():
    guess = Guess("sheet", "Read the first.", answers=[Option("sheet")]).changed(file="the sample sheet")
    assert FLAGS.sentence(guess) == "In the sample sheet: Read the first. To change that: --sheet."
    assert FLAGS.cause(guess) == "In the sample sheet: Read the first."

"""Checks of a plan against its table. Each yields guesses, which change the plan; questions, which stop it; and notes.

A check may also raise `InputError` for what the table cannot give, and that is a question too.
"""

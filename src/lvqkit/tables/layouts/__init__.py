"""The ways in which a table lies in a grid. The exports of instruments and programs are in a file for each field."""

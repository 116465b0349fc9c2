"""`lvqkit app`: a study in the browser. Like the command, it computes nothing and calls only `api`."""

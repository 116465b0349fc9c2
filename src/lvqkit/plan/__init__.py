"""What is to be done with a table: declared, checked and written down before anything is fitted."""

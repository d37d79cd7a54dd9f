"""The chosen models in the languages of other programs, with the files to run them on."""

"""Run Ray's code on planned contents, for trials and checks."""

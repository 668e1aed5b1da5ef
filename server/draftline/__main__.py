from draftline.cli import main

main(prog_name="draftline")

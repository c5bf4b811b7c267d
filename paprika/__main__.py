from paprika.cli.main import main

main(prog_name="paprika")

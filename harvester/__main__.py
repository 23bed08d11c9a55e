from harvester.cli import main

# The process that reads slow files imports this module again.
if __name__ == "__main__":
    main(prog_name="harvester")

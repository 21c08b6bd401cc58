from seqdeck.tui.cli.main import main

main()

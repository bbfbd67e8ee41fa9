from cabin_monitor.cli.main import main

main()

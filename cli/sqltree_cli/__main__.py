from sqltree_cli.main import main

main()

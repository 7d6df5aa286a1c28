from utilmine.cli.app import main

main()

from utilmine.cli import main

main()

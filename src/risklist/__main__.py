from risklist.cli import main

main()

from lvqkit.cli import main

main()

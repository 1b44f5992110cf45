from clawock_assets.cli.main import main

main()

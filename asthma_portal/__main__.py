from asthma_portal.cli import main

main()

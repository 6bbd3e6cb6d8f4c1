from edulin.cli import main

raise SystemExit(main())

from yolith.cli import main

raise SystemExit(main())

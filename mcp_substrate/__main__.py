from mcp_substrate.cli import main

if __name__ == "__main__":
    main()

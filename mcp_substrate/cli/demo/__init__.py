"""`mcp-substrate demo`: the main job on a throw-away store, told as a short story."""


def demo() -> None:
    """Tell a short story through a real MCP client, on a store that is deleted afterwards."""
    from mcp_substrate.cli.demo.scenes import SCENES
    from mcp_substrate.cli.demo.stage import throwaway_stage

    with throwaway_stage() as stage:
        for scene in SCENES:
            scene(stage)
    stage.say("\nThat store is now deleted. To keep one, add mcp-substrate to your MCP client.")

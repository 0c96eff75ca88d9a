// Glacis shows how an intruder would reach what matters, and which few fixes stop that.
package main

import (
	"os"

	"glacis/internal/cli"
)

func main() { os.Exit(cli.Main()) }

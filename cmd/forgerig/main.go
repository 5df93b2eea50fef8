// Command forgerig tests GitHub bots and AI review agents end to end, with no credentials and no network.
package main

import "github.com/forgerig/forgerig/internal/cli"

func main() { cli.Main() }

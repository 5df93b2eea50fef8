package cli

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/internal/launch"
)

func addLaunchFlags(set *pflag.FlagSet, options *launch.Options, timeout time.Duration) {
	set.StringVar(&options.Agent, "agent", launch.Bundled, "the `agent`: bundled or opencode")
	set.StringVar(&options.Sandbox, "sandbox", "", "the `kind` of sandbox, if not FORGERIG_SANDBOX: process, namespace or container")
	set.StringVar(&options.Image, "image", "", "a container `image` that holds the agent")
	set.DurationVar(&options.Timeout, "timeout", timeout, "the agent's time limit")
}

package cli

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forgerig/forgerig/internal/agent"
	"github.com/forgerig/forgerig/internal/forge"
	"github.com/forgerig/forgerig/internal/textfile"
)

// maxPromptInput bounds each file that becomes part of a prompt.
const maxPromptInput = 4 << 20

type agentFlags struct {
	config     agent.Config
	systemFile string
	files      []string
	servers    []string
}

func newAgentCommand() *cobra.Command {
	var flags agentFlags
	command := &cobra.Command{
		Use:   "agent [flags] PROMPT...",
		Short: "Run the bundled agent: a tool loop with read_file and github_api, and no shell",
		Long: `Run the bundled agent, and print OpenCode's JSON event stream.

It calls GitHub at GITHUB_API_URL with GITHUB_TOKEN. Behind the gateway it needs no model key;
with --base-url it sends OPENAI_API_KEY, or ANTHROPIC_API_KEY for --api messages.

Each --mcp NAME=URL adds the tools of an MCP server, whose bearer token is in NAME_MCP_TOKEN.`,
		RunE: func(command *cobra.Command, args []string) error {
			config, err := flags.resolve(args)
			if err != nil {
				return err
			}
			return failed(agent.Run(command.Context(), config, command.OutOrStdout()))
		},
	}
	set := command.Flags()
	set.StringVar(&flags.config.Model.Name, "model", "gemini-2.5-pro", "the model's `name`; the gateway's route overrides it")
	set.StringVar(&flags.config.Model.API, "api", agent.APIChat, "the model's `protocol`: chat (OpenAI, Gemini) or messages (Claude)")
	set.StringVar(&flags.config.Model.BaseURL, "base-url", agent.DefaultBaseURL, "the model's `URL`")
	set.IntVar(&flags.config.MaxSteps, "max-steps", agent.DefaultMaxSteps, "the most requests to the model")
	set.StringVar(&flags.systemFile, "system", "", "a `file` of standing instructions")
	set.StringArrayVarP(&flags.files, "file", "f", nil, "a `file` to append to the prompt, or - for standard input (repeatable)")
	set.StringArrayVar(&flags.servers, "mcp", nil, "an MCP server whose tools to add, as `NAME=URL` (repeatable)")
	return command
}

func (f agentFlags) resolve(args []string) (agent.Config, error) {
	config := f.config
	var err error
	if config.Prompt, err = f.prompt(args); err != nil {
		return config, err
	}
	if config.MaxSteps < 1 {
		return config, errors.New("--max-steps must be at least 1")
	}
	if f.systemFile != "" {
		system, err := textfile.Read(f.systemFile, maxPromptInput)
		if err != nil {
			return config, err
		}
		config.System = string(system)
	}
	config.Model.Key = os.Getenv("OPENAI_API_KEY")
	if config.Model.API == agent.APIMessages {
		config.Model.Key = os.Getenv("ANTHROPIC_API_KEY")
	}
	root, err := forge.ParseAPIURL(os.Getenv("GITHUB_API_URL"))
	if err != nil {
		return config, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return config, err
	}
	config.Tools = []agent.Tool{agent.ReadFile(dir), agent.GitHubAPI(root, cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN")), nil)}
	for _, text := range f.servers {
		server, err := agent.ParseMCPServer(text, os.Getenv)
		if err != nil {
			return config, err
		}
		config.Servers = append(config.Servers, server)
	}
	return config, config.Model.Validate()
}

func (f agentFlags) prompt(args []string) (string, error) {
	pieces := []string{strings.Join(args, " ")}
	for _, file := range f.files {
		text, err := readPromptFile(file)
		if err != nil {
			return "", err
		}
		pieces = append(pieces, string(text))
	}
	prompt := strings.TrimLeft(strings.Join(pieces, "\n\n"), "\n")
	if strings.TrimSpace(prompt) == "" {
		return "", errors.New("the prompt is empty: give it as arguments, or with --file")
	}
	return prompt, nil
}

func readPromptFile(file string) ([]byte, error) {
	if file != "-" {
		return textfile.Read(file, maxPromptInput)
	}
	return textfile.ReadOpen(os.Stdin, maxPromptInput)
}

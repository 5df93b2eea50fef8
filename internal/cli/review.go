package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/forgerig/forgerig/internal/launch"
	"github.com/forgerig/forgerig/internal/review"
	"github.com/forgerig/forgerig/internal/textutil"
)

func newReviewCommand() *cobra.Command {
	command := reviewCommand(review.Stages{Prepare: true, Run: true}, "review", "Review a labelled pull request with an agent that holds no credential")
	command.Long = command.Short + `.

GitHub: GITHUB_APP_CLIENT_ID with GITHUB_APP_PRIVATE_KEY_FILE or GITHUB_APP_PRIVATE_KEY; or GITHUB_TOKEN.
Model:  GOOGLE_VERTEX_AI_TOKEN and VERTEX_AI_PROJECT_ID; or, with --provider, OPENAI_API_KEY,
        ANTHROPIC_API_KEY or GEMINI_API_KEY.`
	command.Example = "  forgerig review --repo acme/shop --pr 1 --dir out"
	command.AddCommand(
		reviewCommand(review.Stages{Prepare: true}, "prepare", "Check the pull request, pin its commits and save its diff"),
		reviewCommand(review.Stages{Run: true}, "run", "Run the agent on a prepared review, and publish"),
	)
	return command
}

func reviewCommand(stages review.Stages, use, short string) *cobra.Command {
	var config review.Config
	set := reviewFlags(&config)
	command := &cobra.Command{
		Use: use, Short: short, Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := fillFromEnv(set); err != nil {
				return err
			}
			r, err := review.New(stages, config, os.Getenv)
			if err != nil {
				return err
			}
			ctx := command.Context()
			err = r.Do(ctx)
			return failed(r.Report(command.OutOrStdout(), err, max(statusFailed, exitStatus(ctx, failed(err)))))
		},
	}
	command.Flags().AddFlagSet(set)
	return command
}

// reviewFlags are the same for every stage, so that one list of arguments serves both halves.
func reviewFlags(config *review.Config) *pflag.FlagSet {
	set := pflag.NewFlagSet("review", pflag.ContinueOnError)
	set.StringVar(&config.Repo, "repo", "", "the repository, as `OWNER/NAME`")
	set.StringVar(&config.PR, "pr", "", "the pull request's `number`")
	set.StringVar(&config.Dir, "dir", "", "a new `folder` for the artifacts")
	set.StringVar(&config.Head, "head", "", "skip unless this `commit` is the head")
	set.StringVar(&config.Label, "label", review.DefaultLabel, "the `label` that asks for a review")
	set.BoolVar(&config.AllowDraft, "allow-draft", false, "review drafts too")
	set.StringVar(&config.Publish, "publish", review.Staged, "`how` findings are posted: staged (by the host) or direct (by the agent)")
	set.StringVar(&config.Skill, "skill", "", "a `file` of your own instructions for the agent")
	set.StringVar(&config.GitHubProvider, "github-provider", review.DefaultGitHubProvider, "the `name` of the gateway's provider for GitHub")
	set.StringVar(&config.Launch.Provider, "provider", "", "the model's `service`: vertex (the default), openai, anthropic or gemini")
	set.StringVar(&config.Launch.Model, "model", "", "the model's `name`, if not the provider's default")
	set.StringVar(&config.Launch.Gateway, "gateway", "", "a gateway's `URL`, if not FORGERIG_GATEWAY_URL or one in this process")
	set.StringVar(&config.Launch.Workspace, "workspace", "", "the `name` of a configured workspace, in place of a temporary one")
	addLaunchFlags(set, &config.Launch, launch.DefaultTimeout)
	set.VisitAll(func(flag *pflag.Flag) { flag.Usage += " [$" + reviewVariables(flag.Name)[0] + "]" })
	return set
}

// reviewVariables names the variables that stand in for a flag, the preferred one first.
func reviewVariables(flag string) []string {
	name := "REVIEW_" + textutil.EnvName(flag)
	switch flag {
	case "repo":
		return []string{"REVIEW_REPOSITORY", name}
	case "allow-draft":
		return []string{name, "ALLOW_DRAFT_REVIEWS"}
	}
	return []string{name}
}

func fillFromEnv(set *pflag.FlagSet) (err error) {
	set.VisitAll(func(flag *pflag.Flag) {
		for _, name := range reviewVariables(flag.Name) {
			value := strings.TrimSpace(os.Getenv(name))
			if !flag.Changed && value != "" && set.Set(flag.Name, value) != nil {
				err = errors.Join(err, fmt.Errorf("%s is %q, which is not a valid %s", name, value, flag.Value.Type()))
			}
		}
	})
	return err
}

// Greeter thanks the author of a pull request, once.
package main

import (
	"context"
	"log"
	"os"
	"strconv"

	"github.com/google/go-github/v62/github"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: greeter OWNER REPO NUMBER")
	}
	number, err := strconv.Atoi(os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	client := github.NewClient(nil).WithAuthToken(os.Getenv("GITHUB_TOKEN"))
	if err := greet(context.Background(), client, os.Args[1], os.Args[2], number); err != nil {
		log.Fatal(err)
	}
}

func greet(ctx context.Context, client *github.Client, owner, repo string, number int) error {
	pull, _, err := client.PullRequests.Get(ctx, owner, repo, number)
	if err != nil {
		return err
	}
	text := "Thanks, @" + pull.GetUser().GetLogin() + "!"
	for page := 1; page != 0; {
		options := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{Page: page}}
		comments, response, err := client.Issues.ListComments(ctx, owner, repo, number, options)
		if err != nil {
			return err
		}
		for _, comment := range comments {
			if comment.GetBody() == text {
				return nil
			}
		}
		page = response.NextPage
	}
	_, _, err = client.Issues.CreateComment(ctx, owner, repo, number, &github.IssueComment{Body: &text})
	return err
}

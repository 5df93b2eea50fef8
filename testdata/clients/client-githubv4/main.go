// Command client-githubv4 is the bot of githubv4.txtar. It works through the review threads of acme/shop#1.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/shurcooL/githubv4"
	"golang.org/x/oauth2"
)

type thread struct {
	ID       githubv4.ID
	Path     string
	Line     int
	Comments struct {
		Nodes []struct {
			ID     githubv4.ID
			Body   string
			Author struct{ Login string }
		}
	} `graphql:"comments(first: 1)"`
}

type pullQuery struct {
	Repository struct {
		PullRequest struct {
			MergeStateStatus githubv4.MergeStateStatus
			ReviewThreads    struct {
				Nodes    []thread
				PageInfo struct {
					HasNextPage bool
					EndCursor   githubv4.String
				}
			} `graphql:"reviewThreads(first: 1, after: $cursor)"`
		} `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: \"acme\", name: \"shop\")"`
}

func main() {
	ctx := context.Background()
	client := githubv4.NewClient(oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: os.Getenv("GITHUB_TOKEN")})))
	var query pullQuery
	pull := &query.Repository.PullRequest
	variables := map[string]any{"number": githubv4.Int(1), "cursor": (*githubv4.String)(nil)}
	for more := true; more; more = pull.ReviewThreads.PageInfo.HasNextPage {
		check(client.Query(ctx, &query, variables))
		settle(ctx, client, pull.ReviewThreads.Nodes[0])
		variables["cursor"] = githubv4.NewString(pull.ReviewThreads.PageInfo.EndCursor)
	}
	check(client.Query(ctx, &query, variables))
	fmt.Println("mergeable:", pull.MergeStateStatus)

	variables["number"] = githubv4.Int(9)
	fmt.Println(client.Query(ctx, &query, variables))
}

func settle(ctx context.Context, client *githubv4.Client, t thread) {
	comment := t.Comments.Nodes[0]
	fmt.Printf("%s at %s:%d: %s\n", comment.Author.Login, t.Path, t.Line, comment.Body)

	var reply struct {
		Payload struct{ Comment struct{ State string } } `graphql:"addPullRequestReviewThreadReply(input: $input)"`
	}
	check(client.Mutate(ctx, &reply, githubv4.AddPullRequestReviewThreadReplyInput{PullRequestReviewThreadID: t.ID, Body: "Fixed."}, nil))

	var hide struct {
		Payload struct{ MinimizedComment struct{ IsMinimized bool } } `graphql:"minimizeComment(input: $input)"`
	}
	check(client.Mutate(ctx, &hide, githubv4.MinimizeCommentInput{SubjectID: comment.ID, Classifier: githubv4.ReportedContentClassifiersResolved}, nil))

	var resolve struct {
		Payload struct{ Thread struct{ IsResolved bool } } `graphql:"resolveReviewThread(input: $input)"`
	}
	check(client.Mutate(ctx, &resolve, githubv4.ResolveReviewThreadInput{ThreadID: t.ID}, nil))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

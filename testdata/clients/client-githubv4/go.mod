module github.com/forgerig/forgerig/testdata/clients/client-githubv4

go 1.26.0

require (
	github.com/shurcooL/githubv4 v0.0.0-20260209031235-2402fdf4a9ed
	golang.org/x/oauth2 v0.38.0
)

require github.com/shurcooL/graphql v0.0.0-20240915155400-7ee5256398cf // indirect

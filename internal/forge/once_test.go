package forge

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
)

func refusal(status int) error {
	return &github.ErrorResponse{Response: &http.Response{StatusCode: status}}
}

func TestCreateOnce_DoesNotOvertakeASlowWrite(t *testing.T) {
	for name, c := range map[string]struct {
		failure          error
		failsAt, showsAt time.Duration
		found            bool
	}{
		"the connection breaks while GitHub works": {io.EOF, 0, 9 * time.Second, true},
		"GitHub gives up waiting for the write":    {refusal(502), 10 * time.Second, time.Minute, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, creates := time.Now(), 0
				made, err := CreateOnce(t.Context(), func(context.Context) (*int, error) {
					creates++
					time.Sleep(c.failsAt)
					return nil, c.failure
				}, func(context.Context) (*int, error) {
					if time.Since(start) < c.showsAt {
						return nil, nil
					}
					return new(1), nil
				})
				assert.Equal(t, 1, creates)
				assert.Equal(t, []bool{c.found, c.found}, []bool{made != nil, err == nil})
			})
		})
	}
}

func TestCreateOnce(t *testing.T) {
	const never = 99
	for name, c := range map[string]struct {
		failure  error
		failures int
		// visibleAt is the look that first finds the write.
		visibleAt      int
		creates, looks int
		succeeds       bool
	}{
		"no failure":                   {nil, 0, never, 1, 0, true},
		"a refusal":                    {refusal(422), 1, never, 1, 0, false},
		"a failure before the write":   {NotSent(io.EOF), 1, never, 1, 0, false},
		"a lost answer":                {io.EOF, 1, 1, 1, 1, true},
		"a 502 whose write shows late": {refusal(502), 1, 2, 1, 2, true},
		"a broken connection whose write shows late": {io.EOF, 1, 3, 1, 3, true},
		"a broken connection with no write":          {io.EOF, 1, never, 2, 3, true},
		"a 502 with no write":                        {refusal(502), 1, never, 2, 2, true},
		"a forge that stays down":                    {refusal(502), never, never, createAttempts, 2 * createAttempts, false},
		"a write that may be under way":              {context.DeadlineExceeded, 1, never, 1, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				creates, looks := 0, 0
				made, err := CreateOnce(t.Context(), func(context.Context) (*int, error) {
					if creates++; creates <= c.failures {
						return nil, c.failure
					}
					return new(1), nil
				}, func(context.Context) (*int, error) {
					if looks++; looks >= c.visibleAt {
						return new(1), nil
					}
					return nil, nil
				})
				assert.Equal(t, c.succeeds, err == nil)
				assert.Equal(t, c.succeeds, made != nil)
				assert.Equal(t, []int{c.creates, c.looks}, []int{creates, looks})
			})
		})
	}
}

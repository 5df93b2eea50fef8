package linear

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/forgerig/forgerig/fixtures"
	"github.com/forgerig/forgerig/stubs"
)

func FuzzServe(f *testing.F) {
	world, err := fixtures.Parse("linear: {teams: {ENG: {issues: [{title: A, labels: [Bug], comments: [{body: B}]}]}}}")
	require.NoError(f, err)
	f.Add(`{issues(last:1,filter:{createdAt:{in:["-P1Y2WT3H","2021"]},or:[{labels:{name:{nin:"x"},length:{gt:0}}},{parent:{null:false}}]}){edges{cursor}}}`)
	f.Add(`{comments(after:"Y3Vyc29yOjA6MTo=",filter:{issue:{id:{neq:"ENG-1"}},body:{notEndsWith:"B"}}){nodes{url user{isMe}}}}`)
	f.Add(`mutation{issueUpdate(id:"ENG-1",input:{parentId:null,dueDate:"2030",estimate:1,labelIds:[]}){issue{dueDate url}}}`)
	f.Fuzz(func(t *testing.T, query string) {
		stub, err := New(stubs.Config{World: world, Now: time.Now})
		require.NoError(t, err)
		body, _ := json.Marshal(map[string]string{"query": query})
		request, response := httptest.NewRequest(http.MethodPost, graphqlPath, bytes.NewReader(body)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {stub.apiKey}, "Content-Type": {"application/json"}}
		stub.ServeHTTP(response, request)
		require.True(t, json.Valid(response.Body.Bytes()))
	})
}

package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/sale"
	"github.com/sluice/sluice/internal/web"
)

// Client calls the admin API. Its fields are the command line's settings.
type Client struct {
	URL      string `name:"admin-url" default:"http://127.0.0.1:8081" help:"Where the admin API is."`
	Token    string `name:"admin-token" help:"The admin API's bearer token."`
	Operator string `name:"operator" help:"Your name in the log of changes. By default it is your user name."`
}

var httpClient = &http.Client{
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, ResponseHeaderTimeout: 10 * time.Minute},
	// A redirect would turn a change into a GET that seems to succeed.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Do sends request as JSON and reads the answer into reply. Either may be nil. A refusal comes back as a *sale.Refusal.
func (c *Client) Do(ctx context.Context, method, path string, request, reply any) error {
	var body io.Reader
	if request != nil {
		text, err := json.Marshal(request)
		if err != nil {
			return err
		}
		body = bytes.NewReader(text)
	}
	answer, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if reply == nil {
		return nil
	}
	if err := json.NewDecoder(answer).Decode(reply); err != nil {
		return fmt.Errorf("read the admin API's answer: %w", err)
	}
	return nil
}

// Open sends a request and returns the answer's body, which the caller must close.
func (c *Client) Open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	if c.Token == "" {
		return nil, errors.New("SLUICE_ADMIN_TOKEN is not set. For `sluice dev`, run: set -a; . .sluice/env; set +a")
	}
	if err := sale.CheckURL("SLUICE_ADMIN_URL", cmp.Or(c.URL, "none")); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(OperatorHeader, url.PathEscape(cmp.Or(c.Operator, os.Getenv("USER"))))
	res, err := httpClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the admin API; check SLUICE_ADMIN_URL: %w", err)
	}
	if res.StatusCode < http.StatusMultipleChoices {
		return res.Body, nil
	}
	defer res.Body.Close()
	var problem web.Problem
	if json.NewDecoder(io.LimitReader(res.Body, 1<<20)).Decode(&problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("SLUICE_ADMIN_URL does not answer like Sluice's admin API: %s", res.Status)
	}
	return nil, &sale.Refusal{Code: problem.Code, Detail: cmp.Or(problem.Detail, problem.Title)}
}

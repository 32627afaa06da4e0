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

// Do sends request, as JSON unless it is an io.Reader, and reads the answer into reply. Either may be nil.
// A refusal comes back as a *sale.Refusal.
func (c *Client) Do(ctx context.Context, method, path string, request, reply any) error {
	return c.do(ctx, method, path, http.Header{}, request, reply)
}

// CreateSale refuses with a conflict if the id is taken, where a plain PUT would replace that sale's terms.
func (c *Client) CreateSale(ctx context.Context, id string, terms any) (created Sale, err error) {
	err = c.do(ctx, http.MethodPut, SalePath(id), http.Header{"If-None-Match": {"*"}}, terms, &created)
	return created, err
}

// Open sends a request and returns the answer's body, which the caller must close.
func (c *Client) Open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	return c.open(ctx, method, path, http.Header{}, body)
}

func (c *Client) do(ctx context.Context, method, path string, header http.Header, request, reply any) error {
	body, raw := request.(io.Reader)
	if !raw && request != nil {
		text, err := json.Marshal(request)
		if err != nil {
			return err
		}
		body = bytes.NewReader(text)
	}
	answer, err := c.open(ctx, method, path, header, body)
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

func (c *Client) open(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	// An env file that was saved with CRLF leaves a CR on each value.
	base, token := strings.TrimSpace(c.URL), strings.TrimSpace(c.Token)
	if token == "" {
		return nil, errors.New("SLUICE_ADMIN_TOKEN is not set. For `sluice dev`, run: set -a; . .sluice/env; set +a")
	}
	if err := sale.CheckURL("SLUICE_ADMIN_URL", cmp.Or(base, "none")); err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(base, "/")+path, body)
	if err != nil {
		return nil, err
	}
	req.Header = header
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(OperatorHeader, url.PathEscape(cmp.Or(strings.TrimSpace(c.Operator), os.Getenv("USER"))))
	res, err := httpClient.Do(req)
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("stopped waiting for the admin API: %w", ctx.Err())
	} else if err != nil {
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

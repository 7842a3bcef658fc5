# Follows nginx's access log into OpenSearch or Elasticsearch, one index a day.

variable "access_log" { default = "/var/log/nginx/access.log" }
variable "search_url" { default = "http://127.0.0.1:9200" }

pipeline "nginx" {
  input "file" {
    path = [var.access_log]
  }

  filter "grok" {
    match        = { message = "^%{COMBINEDAPACHELOG}" }
    remove_field = ["message"]
  }

  filter "drop" {
    when = event.verb == "GET" && matches(event.request, "^/health")
  }

  filter "date" {
    match        = ["timestamp", "dd/MMM/yyyy:HH:mm:ss Z"]
    remove_field = ["timestamp"]
  }

  filter "mutate" {
    convert = { response = "integer", bytes = "integer" }
  }

  output "elasticsearch" {
    id    = "search"
    hosts = [var.search_url]
    index = "nginx-%{+yyyy.MM.dd}"
  }
}

test "indexes all but health checks" {
  input = [
    "203.0.113.9 - - [25/Dec/2025:10:15:32 +0100] \"GET /healthz HTTP/1.1\" 200 512 \"-\" \"curl/8.5.0\"",
    "203.0.113.9 - - [25/Dec/2025:10:15:32 +0100] \"GET /cart HTTP/1.1\" 200 512 \"-\" \"curl/8.5.0\"",
  ]
  partial = true

  output "search" {
    expect = [{ "@timestamp" = "2025-12-25T09:15:32Z", request = "/cart", response = 200, message = null }]
  }
}

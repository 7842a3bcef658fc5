# Follows nginx's access log into OpenSearch or Elasticsearch, one index a day.

variable "logs" { default = "/var/log/nginx/access.log" }
variable "search_url" { default = "http://127.0.0.1:9200" }

pipeline "nginx" {
  input "file" {
    path = [var.logs]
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

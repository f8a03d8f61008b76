#include "riffle/client/client.hpp"

#include "pipeline.hpp"
#include "protocol.hpp"

namespace riffle::client {
namespace {

std::string line_of(Request request, const Settings& settings) {
  request.set("timeout", std::to_string(settings.timeout.count()) + "ms");
  return std::string{request.json().text()};
}

asio::awaitable<Reply> successful(std::shared_ptr<Exchange> exchange) {
  auto reply = co_await reply_to(std::move(exchange));
  if (const auto error = failure_of(reply)) throw Error{*error};
  co_return reply;
}

asio::awaitable<PutResult> as_put_result(std::shared_ptr<Exchange> exchange) {
  const auto reply = co_await reply_to(exchange);
  co_return to_put_result(reply, exchange->stored_earlier);
}

asio::awaitable<LabelResult> as_label_result(std::shared_ptr<Exchange> exchange) {
  const auto reply = co_await reply_to(std::move(exchange));
  co_return LabelResult{static_cast<std::size_t>(reply["changed"].integer().value_or(0)),
                        to_put_result(reply, 0).failed};
}

asio::awaitable<Page> as_page(asio::awaitable<Reply> reply) {
  co_return Page{co_await std::move(reply)};
}

}  // namespace

Client::Client(const asio::any_io_executor& executor, Settings settings)
    : pipeline_(std::make_shared<Pipeline>(executor, std::move(settings))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out
Client::~Client() { pipeline_->close(); }

asio::awaitable<PutResult> Client::put(const Batch& batch, const PutOptions& options) {
  Request request{"put", {.collection = options.collection}};
  request.set("keep_received", true);
  if (options.on_conflict != OnConflict::reject) {
    request.set("on_conflict", options.on_conflict == OnConflict::merge ? "merge" : "replace");
  }
  // Spliced in, because each report was checked as it was added.
  auto line = line_of(std::move(request), pipeline_->settings());
  line.pop_back();
  line.append(R"(,"reports":[)").append(batch.reports_).append("]}");
  return as_put_result(pipeline_->submit(std::move(line), true));
}

asio::awaitable<LabelResult> Client::label(std::span<const LabelChange> changes,
                                           const std::string& collection) {
  std::string list = "[";
  for (const auto& change : changes)
    list.append(list.size() > 1 ? "," : "").append(to_json(change));
  Request request{"label", {.collection = collection}};
  request.set("changes", Json{list += ']'});
  return as_label_result(
      pipeline_->submit(line_of(std::move(request), pipeline_->settings()), true));
}

asio::awaitable<Page> Client::page(const Query& query, const Place& place) {
  Request request{"page", query};
  if (!place.after.empty()) request.set("after", place.after);
  if (!place.before.empty()) request.set("before", place.before);
  return as_page(call(request));
}

asio::awaitable<Reply> Client::call(const Request& request) {
  if (is_streamed(request)) {
    throw Error{Code::bad_request, "this op answers with several lines; use Walk or Watch", "op"};
  }
  auto line = line_of(request, pipeline_->settings());
  return successful(pipeline_->submit(std::move(line), is_repeatable(request)));
}

}  // namespace riffle::client

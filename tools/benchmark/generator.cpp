#include "generator.hpp"

namespace riffle::benchmark {

Round Generator::play(const Script& script, std::size_t window) {
  std::size_t rows = 0;
  for (const auto& exchange : script) rows += exchange.rows;
  for (auto& transcript : transcripts_) {
    transcript.sent.clear();
    transcript.heard.clear();
    transcript.replies.clear();
  }
  auto round = workers_.time(rows, [&] { converse(script, window); });
  for (const auto& transcript : transcripts_) transcript.check(round.latencies);
  return round;
}

void Generator::converse(const Script& script, std::size_t window) {
  auto unsent = script.begin();
  std::string bytes;
  const auto deal_to = [&](std::size_t connection) {
    auto& [sent, heard, replies] = transcripts_[connection];
    for (bytes.clear(); sent.size() < heard.size() + window && unsent != script.end(); ++unsent) {
      bytes += unsent->request;
      sent.push_back({&*unsent, Clock::now()});
    }
    connections_.send(connection, bytes);
  };
  std::size_t answered = 0;
  const Connections::OnLine keep = [&](std::size_t connection, std::string_view line) {
    if (line.ends_with('\r')) return;  // It is from the head of an HTTP response.
    transcripts_[connection].heard.push_back({line.size(), Clock::now()});
    transcripts_[connection].replies += line;
    ++answered;
  };
  while (true) {
    for (std::size_t i = 0; i < transcripts_.size(); ++i) deal_to(i);
    if (answered >= script.size()) return;
    verify(connections_.receive(std::chrono::minutes{1}, keep), "no reply came for a minute");
  }
}

void Generator::Transcript::check(Samples& latencies) const {
  verify(heard.size() == sent.size(), "a connection got too many replies");
  std::string_view rest = replies;
  for (std::size_t i = 0; i < sent.size(); ++i) {
    const auto line = rest.substr(0, heard[i].bytes);
    rest.remove_prefix(line.size());
    const auto reply = testing::parse(line);
    verify(reply.at("ok").as_bool(), line);
    const auto& exchange = *sent[i].exchange;
    exchange.check(reply);
    if (!exchange.request.empty()) {
      latencies.push_back(milliseconds_in(heard[i].time - sent[i].time));
    }
  }
}

}  // namespace riffle::benchmark

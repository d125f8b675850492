#include "sds/stream.h"

#include <algorithm>

#include "sds/idl/AdminService.h"
#include "wire.h"

namespace sds {

struct detail::StreamPlace {
  std::shared_ptr<Rpc> rpc;
  std::string table;
  std::string name;
  Positions at;
};

namespace {

constexpr int page_size = 1000;
constexpr detail::Millis max_wait{5000};

Positions offsets(const std::vector<idl::TopicPartitionState>& states) {
  Positions positions;
  for (const auto& state : states) positions[state.partitionId] = state.offset;
  return positions;
}

template <class Payload>
Change change_of(const Payload& payload, bool deleted) {
  return {detail::from_datums(payload.record), deleted, decltype(Change::time)(detail::Millis(payload.timestamp)),
          payload.sequence};
}

Change to_change(const idl::StreamMessage& message) {
  if (message.__isset.image) return change_of(message.image, message.image.rowDeleted);
  if (message.__isset.keys) return change_of(message.keys, false);
  if (!message.__isset.mutation) throw UnsupportedError("the view of this stream needs a newer SDK");
  Change change = change_of(message.mutation, message.mutation.rowDeleted);
  change.mutation = static_cast<Mutation>(message.mutation.type);
  change.amounts = detail::from_datums(message.mutation.amounts);
  return change;
}

Positions end_of(const detail::StreamPlace& place) {
  idl::StreamCheckpoint checkpoint;
  place.rpc->admin([&](auto& a) { a.getLatestStreamCheckpoint(checkpoint, place.table, place.name); });
  return offsets(checkpoint.partitionStates);
}

idl::ReadStreamResult read_page(detail::StreamPlace& place, detail::Millis wait) {
  idl::ReadStreamRequest request;
  request.__set_tableName(place.table);
  request.__set_topicName(place.name);
  request.__set_limit(page_size);
  request.__set_waitMs(static_cast<int>(wait.count()));
  request.__isset.positions = true;
  for (const auto& [partition, offset] : place.at) {
    auto& state = request.positions.emplace_back();
    state.__set_partitionId(partition);
    state.__set_offset(offset);
  }
  idl::ReadStreamResult page;
  place.rpc->admin([&](auto& a) { a.readStream(page = {}, request); });
  // Every partition needs a position before the first delivery, or resuming would leave some out.
  place.at = offsets(page.positions);
  for (const auto& message : page.messages)
    place.at[message.partitionId] = std::min(place.at[message.partitionId], message.offset);
  return page;
}

/// Asks enough after each page.
Sequence<Change> changes(std::shared_ptr<detail::StreamPlace> place, detail::Millis wait,
                         std::function<bool(const Positions&)> enough) {
  const auto after = std::make_shared<std::pair<Positions::key_type, Positions::mapped_type>>();
  auto fetch = [place, after, wait, enough = std::move(enough), page = idl::ReadStreamResult(),
                next = std::size_t{0}]() mutable -> std::optional<Change> {
    for (; next == page.messages.size(); next = 0) {
      if (!page.positions.empty() && enough(place->at = offsets(page.positions))) return std::nullopt;
      page = read_page(*place, wait);
    }
    const idl::StreamMessage& message = page.messages[next];
    Change change = to_change(message);
    *after = {message.partitionId, message.offset + 1};
    ++next;
    return change;
  };
  return Sequence<Change>(std::move(fetch),
                          [place = std::move(place), after] { place->at[after->first] = after->second; });
}

}  // namespace

StreamReader::StreamReader(std::shared_ptr<detail::Rpc> rpc, std::string table, std::string name, Positions positions)
    : place_(std::make_shared<detail::StreamPlace>(
          detail::StreamPlace{std::move(rpc), std::move(table), std::move(name), std::move(positions)})) {}

Positions StreamReader::positions() const { return place_->at; }

void StreamReader::skip_to_end() { place_->at = end_of(*place_); }

Sequence<Change> StreamReader::catch_up() {
  return changes(place_, {}, [end = end_of(*place_)](const Positions& at) {
    return std::ranges::all_of(at, [&](const auto& position) { return position.second >= end.at(position.first); });
  });
}

Sequence<Change> StreamReader::follow(std::stop_token stop) {
  return changes(place_, std::min(max_wait, place_->rpc->timeout() / 2),
                 [stop = std::move(stop)](const Positions&) { return stop.stop_requested(); });
}

}  // namespace sds

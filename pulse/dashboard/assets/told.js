// The card about what the agent was told.

const TOLD_AT_FIRST = 4;

const toldWords = (words) => html("blockquote", { class: "told" }, words);

const toldRow = ({ at, host, conversation, private: isPrivate, person, words, notes }) =>
  html(
    "li",
    {},
    html("div", {}, html("small", {}, dayAndTime(at))),
    html(
      "div",
      {},
      html(
        "h3",
        {},
        html("bdi", {}, conversation),
        " ",
        html("small", {}, host, isPrivate && " · private", person && [" · to ", html("bdi", {}, person)]),
      ),
      toldWords(words),
      notes.map(({ kind, reading, turn_off }) =>
        caption(html("strong", {}, kind), ": ", prose(reading), " ", prose(turn_off)),
      ),
    ),
  );

const moodTextRow = ({ audiences, text }) =>
  html(
    "li",
    {},
    html("div", {}, html("small", {}, "Mood text")),
    html(
      "div",
      {},
      caption("For ", audiences.map((name, i) => [i > 0 && "; ", html("bdi", {}, name)])),
      toldWords(text),
    ),
  );

function toldPanel({ summary, entries, moods }, open, withMoods) {
  return [
    caption(summary),
    entries.length
      ? shortened("allTold", entries, TOLD_AT_FIRST, open, (some) => html("ul", { class: "halts" }, some.map(toldRow)))
      : empty("No note or warning is on record."),
    moods.length > 0 &&
      html(
        "div",
        {},
        html(
          "button",
          { id: "mood-texts", type: "button", class: "more", click: () => choose({ moodTexts: !withMoods }) },
          withMoods ? "Hide the mood texts" : "Show each audience’s mood text",
        ),
        withMoods && html("ul", { class: "halts" }, moods.map(moodTextRow)),
      ),
  ];
}

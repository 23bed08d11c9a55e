"""Pairs of markup that differ by noise, or by a real edit that resembles it. Model-labelled."""


def _both(template, first, second):
    return template.format(first), template.format(second)


NOISE = {
    "ago_short": _both("<div>Updated {} ago</div>", "5m", "2h"),
    "ago_words": _both("<p>Last edited {} ago.</p>", "an hour", "about two days"),
    "ago_byline": _both("<p>By Staff Writer in World News, {}</p>", "12 minutes ago", "yesterday"),
    "ago_time": _both("<p><a href=/a>Council sets a date for the budget vote</a> <time>{}</time></p>", "3h", "1d"),
    "ago_span": _both(
        "<div><span>{} ago</span> The meeting has been moved to the town hall.</div>", "1 hour", "5 hours"
    ),
    "ago_to_date": _both("<p>Posted {}</p>", "6 days ago", "on 3 March 2027"),
    "ago_now": _both("<small>{}</small>", "just now", "4 mins ago"),
    "ago_today": _both("<div>{} at 10:15 AM</div>", "Today", "Yesterday"),
    "ago_de": _both("<p>Veröffentlicht vor {}</p>", "3 Stunden", "einem Tag"),
    "ago_fr": _both("<p>Mis à jour il y a {}</p>", "3 heures", "2 jours"),
    "ago_es": _both("<p>Publicado hace {}</p>", "3 horas", "2 días"),
    "ago_pt": _both("<p>Atualizado há {}</p>", "40 minutos", "2 meses"),
    "ago_it": _both("<p>{} fa</p>", "un'ora", "2 giorni"),
    "ago_ru": _both("<p>Опубликовано {} назад</p>", "3 часа", "5 дней"),
    "ago_zh": _both("<p>发布于{}前</p>", "3小时", "2天"),
    "ago_ja": _both("<p>{}前に更新</p>", "3時間", "2日"),
    "ago_ko": _both("<p>{} 전</p>", "3시간", "2일"),
    "ago_ar": _both("<p>منذ {}</p>", "3 ساعات", "5 أيام"),
    "views_label": _both("<div>Views: {}</div>", "998", "1.2K"),
    "views_sentence": _both("<p>This article has been read {} times.</p>", "1,204", "1,391"),
    "views_row": ("<p>12 comments · 340 likes · 5 shares</p>", "<p>14 comments · 355 likes · 9 shares</p>"),
    "views_first": _both("<p>{}</p>", "No comments", "1 comment"),
    "views_split": _both("<div><span>{}</span> <span>views</span></div>", "1,204", "1,391"),
    "views_icon": _both('<div><i class="fa fa-eye"></i> {}</div>', "1204", "1391"),
    "views_class": _both('<div><span class="like-count">{}</span></div>', "7", "9"),
    "views_list": _both("<dl><dt>Views</dt><dd>{}</dd></dl>", "1204", "1391"),
    "views_column": _both("<table><tr><th>Topic<th>Views<tr><td>Hinges<td>{}</table>", "1204", "1391"),
    "views_live": _both("<p>{} people are viewing this right now</p>", "12", "31"),
    "views_visitor": _both("<p>You are visitor number {}</p>", "10432", "10587"),
    "views_de": _both("<p>{} Aufrufe</p>", "1.204", "1.391"),
    "views_fr": _both("<p>{} vues</p>", "1 204", "1 391"),
    "views_zh": _both("<p>阅读量：{}</p>", "1204", "1391"),
    "stamp_ms": _both("<p>Rendered in {} ms</p>", "35", "112"),
    "stamp_queries": (
        "<div>0.042 seconds, 12 queries. Served by web-03</div>",
        "<div>0.051 seconds, 14 queries. Served by web-11</div>",
    ),
    "stamp_server": _both("<p>Server time: {}</p>", "Fri, 01 Jan 2027 23:59:10 GMT", "Sat, 02 Jan 2027 00:10:44 GMT"),
    "stamp_sentence": _both("<p>This page was generated in {} seconds.</p>", "0.12", "0.31"),
    "stamp_id": _both("<div>Request ID: {}</div>", "9f2c41d0-aa17", "71ab03ce-0b52"),
    "stamp_refreshed": _both("<p>Last refreshed at {}</p>", "10:15:02", "11:40:57"),
    "stamp_de": _both("<p>Seite generiert in {} Sekunden</p>", "0,12", "0,31"),
    "year_range": _both("<p>Copyright 2001-{} Example Ltd</p>", "2026", "2027"),
    "box_heading": _both(
        "<div><h3>Most read</h3><ol><li><a href=/a>{}</a><li><a href=/b>Storm closes the coast road</a></ol></div>",
        "Rates rise again",
        "Ten ways to save",
    ),
    "box_loose": _both(
        "<h4>You may also like</h4><ul><li><a href=/a>{}</a></ul>", "Rates rise again", "Ten ways to save"
    ),
    "box_class": _both(
        '<div class="related-posts"><a href=/a>{0}</a><p>All about {0}.</p></div>', "rising rates", "saving heat"
    ),
    "box_de": _both("<section><h2>Meistgelesen</h2><a href=/a>{}</a></section>", "Zinsen steigen", "Heizkosten sparen"),
    "ad_label": _both(
        "<div><small>Advertisement</small><p><a href=/c>{}</a></p></div>", "Try our mattress", "Cheap flights"
    ),
    "ad_sponsored": _both('<p><a rel="sponsored" href=/c>{}</a></p>', "Try our mattress", "Cheap flights"),
    "ad_inline": _both('<ins class="adsbygoogle">{}</ins>', "Try our mattress", "Cheap flights"),
    "hidden_token": _both('<div style="display:none">{}</div>', "9f2c", "71ab"),
    "link_session": _both('<p><a href="/report.pdf?sid={0}">Report</a> <img src="/a.png?v={0}"></p>', "9f2c", "71ab"),
}
EDITS = {
    "short_sentence": _both("<p>She left {} years ago.</p>", "3", "8"),
    "hours_in_prose": _both("<p>The fire began {} hours ago.</p>", "3", "5"),
    "bold_in_prose": _both("<p>Police say that the driver was last seen <b>{} hours ago</b>.</p>", "3", "5"),
    "time_in_prose": _both("<p>The ship left port <time>{} days ago</time> and has not been heard from.</p>", "3", "5"),
    "item_no_stop": _both("<ul><li>The bridge was last inspected {} days ago</li></ul>", "30", "90"),
    "founded": _both("<p>Founded {} years ago</p>", "3", "8"),
    "headline": _both("<h2>Minister quit {} days ago</h2>", "3", "5"),
    "views_in_prose": _both("<p>The video had {} views before it was taken down.</p>", "1,204", "1,391"),
    "comments_in_prose": _both("<p>The agency received {} comments.</p>", "19", "91"),
    "generated_in_prose": _both("<p>The plant generated {} MW in March.</p>", "19", "91"),
    "copyright_in_prose": _both("<p>The copyright expires in {}.</p>", "2026", "2027"),
    "german_prose": _both("<p>Sie hat das Amt vor {} Jahren verlassen.</p>", "3", "8"),
    "chinese_prose": _both("<p>她说她在{}天前离开了这个职位。</p>", "3", "8"),
    "shares_table": _both("<table><tr><td>Holding<td>{} shares</table>", "1,204", "1,391"),
    "votes": _both("<p>{} votes</p>", "1,204", "1,391"),
    "cell": _both("<table><tr><th>Region<th>Cases<tr><td>North<td>{}</table>", "19", "91"),
    "cell_beside_equal_views": _both(
        "<table><tr><th>Item<th>Views<th>Stock<tr><td>Nuts<td>{0}<td>{0}</table>", "7", "8"
    ),
    "number_in_named_box": _both(
        "<div class=product-view><p>This hinge is forged from brass, and fits doors of every weight.</p><div>{}</div>"
        "</div>",
        "19",
        "91",
    ),
    "bare_number": _both("<div>{}</div>", "19", "91"),
    "stock": _both("<p>Only {} left in stock</p>", "3", "2"),
    "shipping": _both("<p>Ships in {} days</p>", "3", "5"),
    "deadline": _both("<p>Deadline: {} March 2027, 10:00</p>", "3", "4"),
    "bare_date": _both("<p>{} March 2027</p>", "3", "4"),
    "opening_hours": _both("<p>Open today {}:00–17:00</p>", "9", "10"),
    "rate": _both("<p>Rate: {}% (updated 3 hours ago)</p>", "4.25", "4.50"),
    "version": _both("<p>Version {}</p>", "2.4.1", "2.4.2"),
    "button": _both("<button>{}</button>", "Add to cart", "Sold out"),
    "caption": _both("<figure><figcaption>The {} minister on Monday</figcaption></figure>", "former", "acting"),
    "correction": ("", "<div><em>Correction: an earlier version gave the wrong sum.</em></div>"),
    "fact_box": _both("<aside><p>The inquiry has so far heard from {} witnesses in public.</p></aside>", "19", "91"),
    "new_link": _both("<ul><li><a href=/1>First notice</a>{}</ul>", "", "<li><a href=/2>Second notice</a>"),
    "code": _both("<pre>timeout = {}</pre>", "30", "60"),
    "letter_case": _both("<p>Made in the {}</p>", "US", "us"),
}

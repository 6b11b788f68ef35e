from lendly.notices.reminders import reminder


def send_reminders(members, today, send):
    for member in members:
        texts = [text for loan in member.loans if (text := reminder(member, loan, today))]
        if texts:
            send(member.email, "\n".join(texts))
